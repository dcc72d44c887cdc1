// Preloaded into other people's servers, which would listen on every interface and on a fixed port.

import { Server } from "node:net";

// Giving `listen` a host would make it asynchronous, and some callers read their port at once.
const { _listen2: bind } = Server.prototype;
Server.prototype._listen2 = function (_address, _port, _family, ...rest) {
  bind.call(this, "127.0.0.1", 0, 4, ...rest);
  console.log(`listening at http://127.0.0.1:${this.address().port}`);
};
