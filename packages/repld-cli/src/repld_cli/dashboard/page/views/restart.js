// The Restart button, and the question that comes first.

import { perform, toast } from "../actions.js";
import { post } from "../api.js";
import { byId, counted, setText } from "../dom.js";

export function offerRestart(kernel) {
  byId("restart").hidden = !["running", "silent"].includes(kernel.state);
  byId("restart").onclick = () => byId("restart").ariaBusy || ask(kernel);
}

/** The answer holds for the kernel as it was when the question was put. */
function ask(kernel) {
  const keeps = kernel.state === "running";
  const lost = "It is not answering, so its variables cannot be saved now. Whatever it is running stops.";
  setText(byId("restart-cost"), keeps ? cost(kernel) : lost);
  setText(byId("restart-yes"), keeps ? "Restart and keep variables" : "Restart and lose variables");
  const restart = async () => {
    const { report } = await post(`kernel/restart?${keeps ? `latest_start=${kernel.latest_start}` : "lose"}`);
    toast(`The kernel was restarted.\n${report}`.trim());
  };
  byId("restart-yes").onclick = () => perform(byId("restart"), restart);
  byId("restart-question").showModal();
}

function cost({ tasks, tickers }) {
  const work = [tasks.total && counted(tasks.total, "running task"), tickers.total && counted(tickers.total, "ticker")];
  const stopped = work.filter(Boolean).join(" and ");
  const kept = "Its variables are carried over, except those that cannot be saved, such as open connections.";
  return stopped ? `${kept} This stops ${stopped}.` : kept;
}
