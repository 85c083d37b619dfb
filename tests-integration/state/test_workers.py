"""Spawned workers get a cell's definitions from the pickler that saves them."""


async def test_a_worker_gets_classes_as_they_were_defined(cleared):
    await cleared.run("""
        import enum, multiprocessing, xml.dom.minidom
        class Planet(enum.Enum):
            EARTH = (1, 2)
            def __init__(self, mass, radius): self.mass = mass
        class Plugin:
            tags = []
            def __init_subclass__(cls, tag): cls.tags.append(tag)
        class Mine(Plugin, tag="mine"): pass
        class Slim:
            __slots__ = ("size",)
        def look(slim):
            tag = xml.dom.minidom.parseString("<a/>").firstChild.tagName
            return [Planet.EARTH.mass, Mine.tags, hasattr(slim, "__dict__"), tag], slim
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            facts, slim = pool.apply(look, [Slim()])
    """)
    assert await cleared.value("[*facts, type(slim) is Slim]") == [1, ["mine"], False, "a", True]


async def test_a_worker_runs_the_kernels_own_repld_and_not_the_installed_one(cleared):
    await cleared.run("""
        import multiprocessing, os, repld_kernel
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            folder = pool.apply(lambda: repld_kernel.__path__[0])
        assert os.readlink(folder) == repld_kernel.__path__[0]
    """)
