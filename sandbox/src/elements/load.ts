/** Fetches the editor and the views. */
export const loadWorkbench = (host: HTMLElement) => loaded(host, import("../workbench/mount.tsx"));

/** If the module does not arrive, says so in `host`: a browser retries a module only on a reload. */
export async function loaded<Module>(host: HTMLElement, module: Promise<Module>): Promise<Module | undefined> {
  try {
    return await module;
  } catch {
    const message = Object.assign(document.createElement("p"), {
      role: "alert",
      className: "sb-notice is-error",
      textContent: "The editor could not be loaded. If you are online, the site has been updated. ",
    });
    const retry = Object.assign(document.createElement("button"), {
      type: "button",
      className: "le-button",
      textContent: "Reload the page",
      onclick: () => location.reload(),
    });
    message.append(retry);
    host.replaceChildren(message);
    return undefined;
  }
}
