// Written by `repld install opencode`. Wakes the session that last used repld, when it is idle and has an event.
import { execFile } from "node:child_process"

const [program, ...words] = WAIT_COMMAND

export const Repld = async ({ client, directory }) => {
  let user
  return {
    "tool.execute.before": async ({ tool, sessionID }) => {
      if (!tool.startsWith("repld_")) return
      // A subagent's events are for the session that it works for.
      for (let id = sessionID; id; id = (await client.session.get({ path: { id } })).data?.parentID) user = id
    },
    event: async ({ event }) => {
      const id = event.properties?.sessionID
      if (event.type !== "session.idle" || id !== user) return
      execFile(program, words, { cwd: directory }, (error, text) => {
        if (!error) client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } })
      })
    },
  }
}
