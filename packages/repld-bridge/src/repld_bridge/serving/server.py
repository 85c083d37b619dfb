"""The SDK server: MCP requests in, calls on a `Service` out, and events pushed as channel notifications."""

from __future__ import annotations

import asyncio
import itertools
from importlib.metadata import version
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from repld_bridge.hosts import host_named
from repld_bridge.service import Service
from repld_bridge.tools import UnknownTool
from repld_kernel.client import new_task_id
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel, RepldError
from repld_kernel.records.preview import clean, one_line

Context = ServerRequestContext[Any, Any]
ChannelNotification = types.Notification[dict[str, Any], str]

_ABANDONED_REQUESTS = 1000
_PROGRESS_SECONDS = 2
# Only in the handshake era.
_RESOURCE_NOT_FOUND = -32002


class RepldServer(Server[Any]):
    def __init__(self, service: Service, *, channels: bool) -> None:
        self._service = service
        self._channels = channels
        self._session: ServerSession | None = None
        self._host: types.Implementation | None = None
        self._initialized = anyio.Event()
        self._bus = InMemorySubscriptionBus()
        self._task_of_request: dict[str, str] = {}
        self.hears_of_delivery = False
        """The transport calls `delivered`. With any other, a reply counts as delivered when it is returned."""
        super().__init__(
            "repld",
            version=version("repld-bridge"),
            instructions=service.instructions(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._on_initialized)
        self.add_notification_handler("notifications/cancelled", types.CancelledNotificationParams, self._on_cancelled)

    def get_capabilities(
        self,
        notification_options: NotificationOptions | None = None,
        experimental_capabilities: dict[str, dict[str, Any]] | None = None,
        extensions: dict[str, dict[str, Any]] | None = None,
        *,
        protocol_version: str | None = None,
    ) -> types.ServerCapabilities:
        experimental = dict(experimental_capabilities or {})
        if self._channels:
            experimental["claude/channel"] = {}
        capabilities = super().get_capabilities(
            NotificationOptions(tools_changed=True),
            experimental or None,
            extensions,
            protocol_version=protocol_version,
        )
        # In the new era the SDK promises news of resources too, and we send none.
        capabilities.resources = types.ResourcesCapability(subscribe=False, list_changed=False)
        return capabilities

    async def push_events(self) -> None:
        """Forward events for as long as the bridge is open. Only the handshake era can take them."""
        with self._service.agent.listening() as events:
            await self._initialized.wait()
            async for event in events:
                params = {"content": event["content"], "meta": event["meta"]}
                notification: Any = ChannelNotification(method="notifications/claude/channel", params=params)
                if self._session is not None:
                    await self._session.send_notification(notification)

    def delivered(self, request_id: object) -> None:
        """The reply to this request has been written to the host."""
        if task_id := self._task_of_request.pop(str(request_id), None):
            self._service.agent.confirm(task_id)

    async def tools_changed(self) -> None:
        """Each era has its own way to hear it."""
        await self._bus.publish(ToolsListChanged())
        if self._session is not None:
            await self._session.send_tool_list_changed()

    async def _on_initialized(self, context: Context, params: types.NotificationParams) -> None:
        self._session = context.session
        self._meet(context)
        self._initialized.set()
        self._service.agent.arrive()

    def _meet(self, context: Context) -> None:
        """In the new era a host names itself in each request, and not in a handshake."""
        if (host := context.session.client_params) and host.client_info != self._host:
            self._host = host.client_info
            self._service.agent.client.name = f"agent ({one_line(self._host.name, 30)})"
            self._service.agent.host = host_named(self._host.name, self._host.version)

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await self._service.list_tools())

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        # The SDK cancels a handler both when asked and when the host leaves. Only the first stops the
        # cell, so the entry stays behind for `_on_cancelled`.
        request, task_id = str(context.request_id), new_task_id()
        self._task_of_request[request] = task_id
        if len(self._task_of_request) > _ABANDONED_REQUESTS:
            del self._task_of_request[next(iter(self._task_of_request))]
        self._meet(context)
        meta: dict[str, Any] = dict(context.meta or {})
        self._service.agent.calls.update({"", str(meta.get("threadId", ""))})
        progress = asyncio.create_task(_report_progress(context.session)) if "progress_token" in meta else None
        try:
            reply = await self._service.answer(params.name, params.arguments or {}, task_id)
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, clean(str(error))) from None
        finally:
            if progress:
                progress.cancel()
        if not self.hears_of_delivery:
            self.delivered(request)
        return reply

    async def _on_cancelled(self, context: Context, params: types.CancelledNotificationParams) -> None:
        if task_id := self._task_of_request.pop(str(params.request_id), None):
            await self._service.cancel_if_started(task_id)

    async def _list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=self._service.list_resources())

    async def _list_templates(self, context: Context, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=self._service.list_resource_templates())

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        self._meet(context)
        try:
            return await self._service.read_resource(params.uri)
        except (KernelBusy, KernelGone, NoKernel) as error:
            raise MCPError(types.INTERNAL_ERROR, clean(str(error))) from None
        except RepldError as error:
            code = types.INVALID_PARAMS if context.protocol_version in MODERN_PROTOCOL_VERSIONS else _RESOURCE_NOT_FOUND
            raise MCPError(code, clean(str(error)), {"uri": clean(params.uri)}) from None


async def _report_progress(session: ServerSession) -> None:
    """Some hosts wait longer for a call that shows signs of life."""
    for seconds in itertools.count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
        await anyio.sleep(_PROGRESS_SECONDS)
        await session.report_progress(seconds, message=f"Running for {seconds} s")
