// Bodies cross as base64, so that Python gets the very bytes. It is the page's own `fetch`, with any headers that adds.
async function ({ url, method, headers, body, timeoutMs, maxBytes }) {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const sent = body === null ? undefined : Uint8Array.fromBase64(body);
    const response = await fetch(url, { method, headers, body: sent, signal });
    const chunks = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) return "too large";
      chunks.push(chunk);
    }
    const received = new Uint8Array(size);
    chunks.reduce((offset, chunk) => (received.set(chunk, offset), offset + chunk.length), 0);
    const { status, ok } = response;
    const redirectedTo = response.redirected && response.url;
    return { status, ok, redirectedTo, headers: Object.fromEntries(response.headers), body: received.toBase64() };
  } catch (error) {
    if (signal.aborted) return "timeout";
    throw String(error);
  }
}
