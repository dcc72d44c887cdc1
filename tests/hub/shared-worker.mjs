import { connect } from "waypost";

let hub;

export default {
  async fetch(request, env) {
    const query = new URL(request.url).searchParams;
    hub ??= await connect(env.CONFIG, { headers: ({ user = "owner" }) => ({ "x-user": user }) });
    const view = hub.as(query.get("user"));
    await view.tools();
    return Response.json(await view.call(query.get("tool"), { n: query.get("n") }));
  },
};
