// Bodies cross as base64, so that Python gets the very bytes. It is the page's own `fetch`, with any headers that adds.
async function ({ url, method, headers, body, timeoutMs, maxBytes }) {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, { method, headers, body: body === null ? undefined : decode(body), signal });
    const chunks = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) return "too large";
      chunks.push(chunk);
    }
    const { status, ok } = response;
    return { status, ok, headers: Object.fromEntries(response.headers), body: await encode(new Blob(chunks)) };
  } catch (error) {
    if (signal.aborted) return "timeout";
    throw String(error);
  }

  function decode(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    return bytes;
  }

  function encode(blob) {
    return new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob);
    });
  }
}
