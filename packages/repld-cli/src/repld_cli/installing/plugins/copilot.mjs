// Written by `repld install copilot`. Wakes the session when it is idle and repld has an event for it.
import { execFile } from "node:child_process"
import { joinSession } from "@github/copilot-sdk/extension"

const [program, ...words] = WAIT_COMMAND
const session = await joinSession({})

session.on("session.idle", () => {
  execFile(program, words, (error, prompt) => {
    if (!error) session.send({ prompt })
  })
})
