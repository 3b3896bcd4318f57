// Calls to rulermark. The token comes after the # of the address, and stays with this tab.

if (location.hash) {
  sessionStorage.token = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

export class Refused extends Error {
  constructor(message, status) {
    super(`${message[0].toUpperCase()}${message.slice(1)}.`);
    this.status = status;
  }
}

/** Gives the answer's JSON, or a Blob. A body is a File or plain data. */
export async function call(method, path, body, signal) {
  const response = await fetch(`api/${path}`, {
    method,
    signal,
    headers: { authorization: `Bearer ${sessionStorage.token}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Refused("the program is no longer running: start rulermark again");
  });
  if (response.status === 401) {
    throw new Refused("open the whole address that rulermark printed when it started", 401);
  }
  if (!response.ok) throw new Refused((await response.json()).message, response.status);
  const isJson = response.headers.get("content-type") === "application/json";
  return isJson ? response.json() : response.blob();
}

/** Runs `task` one call at a time, skipping to the newest arguments. */
export function newestOnly(task) {
  let waiting = null;
  let running = false;
  return async (...values) => {
    waiting = values;
    if (running) return;
    running = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await task(...next);
      }
    } finally {
      running = false;
    }
  };
}
