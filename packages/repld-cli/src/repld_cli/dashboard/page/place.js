// Where the reader is. It lives in the browser's history, so Back and a reload both find it.

/** The name of the kernel that the page shows. The project's main kernel has none. */
export const KERNEL = new URLSearchParams(location.search).get("kernel") ?? "";

export const place = () => ({ view: "cells", search: "", tab: "", ...history.state });
export const amendPlace = (change) => history.replaceState({ ...place(), ...change }, "");
export const goToPlace = (change) => history.pushState({ ...place(), ...change }, "");
