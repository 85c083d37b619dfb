"""Cells that run in a frame, or beside a pause, see what is there now and disturb nothing."""


async def paused(kernel, code, **options):
    reply = await kernel.exec(code, **options)
    assert reply.json["state"] == "paused", reply
    return reply.json["task_id"]


async def test_a_cell_in_a_frame_reads_and_writes_at_once(kernel):
    await kernel.run("""
        import contextvars
        count, junk, request = 1, 1, contextvars.ContextVar('request')
        def bump():
            global count; count += 1
        def handle(n):
            request.set('GET'); breakpoint(); return n
    """)
    task_id = await paused(kernel, "handle(1)")
    assert await kernel.value("[request.get(), bump(), count, list(locals())]", at=task_id) == ["GET", None, 2, ["n"]]
    await kernel.run("del junk\ndef later(): return count\nclass Kept: size = n\n[last := n for _ in 'a']", at=task_id)
    assert await kernel.value("[count := 9, later(), Kept.size, last, 'junk' in dir()]") == [9, 9, 1, 1, False]
    assert "  n = 1" in (await kernel.exec("n.missing", at=task_id)).text
    await kernel.run("n = 5; repld.resume()", at=task_id)
    ending = (await kernel.push(kind="task_done", task_id=task_id)).content
    assert ending.endswith("= 5") and "Paused" not in ending


async def test_an_exception_that_was_handled_is_no_part_of_a_later_failure(kernel):
    await paused(kernel, "try: {}['k']\nexcept KeyError: breakpoint()")
    assert "KeyError" not in (await kernel.exec("1 / 0")).text
    reply = await kernel.exec("""
        def total(rows, row='own'):
            try: [row['n'] for row in rows]
            except KeyError: pass
            return {}[row]
        total([{}])
    """)
    assert "  row = 'own'" in reply.text


async def test_a_pause_under_another_can_be_entered_and_says_why_it_cannot_end(kernel):
    await kernel.run("def work(n): breakpoint()\ndefer(lambda: work(1), 'job')")
    await kernel.push(kind="task_paused")
    inner = await paused(kernel, "work(2)", at="job")
    assert await kernel.value("n", at="job") == 1
    assert inner in (await kernel.cancel("job"))["message"]
    await kernel.run("repld.resume()")
    await kernel.push("(job) was cancelled", kind="task_done")


async def test_a_paused_cells_callback_can_pause_too(kernel):
    await kernel.run("import asyncio\ndef stop(): breakpoint()")
    task_id = await paused(kernel, "asyncio.get_running_loop().call_soon(stop); stop()")
    await kernel.push("breakpoint in stop", kind="task_paused")
    await kernel.run("repld.resume()")
    await kernel.run("repld.resume()")
    assert (await kernel.finished(task_id))["state"] == "done"


async def test_a_server_answers_others_while_a_handler_is_paused(kernel):
    await kernel.run("""
        import asyncio, socket
        async def handle(reader, writer):
            if await reader.read(1) == b'!': breakpoint()
            writer.write(b'answer'); writer.close()
        server = await asyncio.start_server(handle, '127.0.0.1')
        def send(data):
            client = socket.create_connection(server.sockets[0].getsockname(), 20); client.send(data); return client
    """)
    await kernel.run("first = send(b'!')")
    await kernel.push(kind="task_paused")
    assert await kernel.value("send(b'?').recv(9).decode()") == "answer"


async def test_a_paused_call_shows_its_own_lines_after_an_edit(kernel):
    source = "def work():\n    breakpoint()\n    return 1\n"
    kernel.project.write("edited.py", source)
    await paused(kernel, "import edited; edited.work()")
    kernel.project.write("edited.py", "# one\n# two\n" + source)
    report = await kernel.run("repld.step()")
    assert ">   3     return 1" in report and "has been edited" in report


async def test_an_awaiting_cell_goes_on_beside_a_busy_loop(kernel):
    await kernel.run("""
        import asyncio, time
        async def busy():
            while True: time.sleep(0.001); await asyncio.sleep(0)
        defer(busy())
    """)
    task_id = await paused(kernel, "for _ in range(20): breakpoint(); await asyncio.sleep(0)")
    await kernel.run("for each in range(20): repld.resume()")
    assert (await kernel.finished(task_id))["state"] == "done" and not kernel.pushed(kind="bg_task_error")


async def test_the_frames_of_a_tasks_branches_and_async_generators_can_be_entered(kernel):
    await kernel.run("""
        import asyncio
        async def pages(number):
            await asyncio.sleep(60); yield
        async def fetch(number):
            async for page in pages(number + 1): pass
    """)
    task_id = await kernel.begin("await asyncio.gather(fetch(1))", at="gather")
    assert [await kernel.value("number", at=f"{task_id}:{depth}") for depth in (1, 2)] == [2, 1]
