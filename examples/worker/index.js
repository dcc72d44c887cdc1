export { default, WaypostThread, WaypostUser } from "waypost/worker";
