// Calls a method of `window.controls`, through which a page can offer its own actions.
(method, ...args) => {
  if (typeof window.controls?.[method] !== "function") throw `This page has no window.controls.${method}().`;
  return window.controls[method](...args);
}
