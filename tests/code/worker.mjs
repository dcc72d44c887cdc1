import { codeMode } from "waypost/code";
import { createWorker } from "waypost/worker";

const worker = createWorker({ hubOptions: { code: codeMode() } });

export default worker;
export const { WaypostThread, WaypostUser } = worker;
