// Written by `repld install copilot`. Wakes the session when it is idle and repld has an event for it.
import { execFile } from "node:child_process"
import { joinSession } from "@github/copilot-sdk/extension"

const [program, ...words] = WAIT_COMMAND
const session = await joinSession({})

function wait() {
  execFile(program, words, (error, prompt) => {
    if (!error) session.send({ prompt })
  })
}

session.on("session.idle", wait)
wait() // the first turn may have ended before this joined
