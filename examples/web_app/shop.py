from contextlib import asynccontextmanager

from fastapi import FastAPI

orders: list[dict] = []


@asynccontextmanager
async def lifespan(app: FastAPI):
    app.state.open = True
    yield
    app.state.open = False


app = FastAPI(lifespan=lifespan)


@app.post("/orders")
async def place_order(item: str) -> dict:
    orders.append({"id": len(orders) + 1, "item": item})
    return orders[-1]


@app.get("/orders")
def list_orders() -> list[dict]:
    return orders
