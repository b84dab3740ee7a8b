// The dashboard's route, and its tab in the Control UI. The gateway does the authentication.

import { messageOf } from "../addon.js";
import { PLUGIN_ID } from "../package.js";
import type { Runtime } from "./runtime.js";

const PATH = `/plugins/${PLUGIN_ID}/dashboard`;

export function registerDashboard(runtime: Runtime): void {
  runtime.api.registerHttpRoute({
    path: PATH,
    auth: "gateway",
    async handler(request, response) {
      if (request.method !== "GET" && request.method !== "HEAD") {
        response.writeHead(405, { allow: "GET, HEAD" }).end();
        return true;
      }
      const { dashboard, failure, HEADERS } = await import("../dashboard/page.js");
      const query = new URLSearchParams(request.url?.split("?")[1]);
      try {
        const page = await dashboard(runtime.engine(), query);
        response.writeHead(200, HEADERS).end(page);
      } catch (error) {
        response.writeHead(500, HEADERS).end(failure(messageOf(error)));
      }
      return true;
    },
  });

  runtime.api.session.controls.registerControlUiDescriptor({
    surface: "tab",
    id: "savings",
    label: "TokenRanger",
    description: "What was saved, what fills the window, and what was cut.",
    icon: "coins",
    group: "control",
    slug: PLUGIN_ID,
    path: PATH,
    // It shows the text of every session.
    requiredScopes: ["operator.admin"],
  });
}
