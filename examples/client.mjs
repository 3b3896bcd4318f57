// Starts `rulermark serve`, measures one line on a photo, and prints its length.
//
//     node examples/client.mjs examples/tape.jpg 440,510,600,640
//
// It needs Node.js 18 or later, and `rulermark` on the PATH.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";

async function startService() {
  const token = randomUUID();
  const child = spawn("rulermark", ["serve", "--port", "0", "--exit-with-stdin"], {
    env: { ...process.env, RULERMARK_TOKEN: token },
    stdio: ["pipe", "pipe", "inherit"], // it ends when its input closes, even if we crash
  });
  for await (const line of createInterface(child.stdout)) {
    return { url: JSON.parse(line).url, token, stop: () => child.stdin.end() };
  }
  throw new Error("rulermark did not start");
}

async function measure({ url, token }, photo, line) {
  const response = await fetch(`${url}/v1/readings?${new URLSearchParams({ line })}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: photo,
  });
  const result = await response.json();
  if (result.status !== "ok") throw new Error(result.message); // there is never a default scale
  const [{ length_mm, error }] = result.measurements;
  if (error) throw new Error(error);
  return length_mm;
}

const [path, line] = process.argv.slice(2);
const service = await startService();
try {
  const { value, low, high } = await measure(service, await readFile(path), line);
  console.log(`${value.toFixed(1)} mm (${low.toFixed(1)} to ${high.toFixed(1)})`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  service.stop();
}
