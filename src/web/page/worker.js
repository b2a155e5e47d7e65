// This service worker opens the need whose notification was clicked. It handles no requests.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @param {string} address */
async function openNeed(address) {
  const [tab] = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  tab?.postMessage(address);
  await (tab ? tab.focus() : worker.clients.openWindow(`/${address}`));
}

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openNeed(event.notification.data));
});
