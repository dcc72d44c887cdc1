// The console. `state` holds the connections and threads as signals, and `views` shows them, with the parts in `ui` and
// `form`. Start with `app.tsx` and `state/connection.ts`.

import { render } from "preact";
import { App } from "./app.tsx";
import { connections, switchTo } from "./state/connection.ts";
import { acceptInvitation } from "./state/invitation.ts";
import { keepPlaceInAddress } from "./state/route.ts";
import { isConfigChange, place } from "./state/settings.ts";
import { guardGestures } from "./ui/gestures/index.ts";

keepPlaceInAddress();
void acceptInvitation();
switchTo(place.value);
// Pasting a new address into an open tab changes only the fragment.
addEventListener("hashchange", acceptInvitation);
addEventListener("storage", (event) => {
  if (isConfigChange(event) && connections.page.backend.value) void connections.page.reopen();
});
guardGestures();
render(<App />, document.body);
