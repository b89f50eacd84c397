export const reactorSettings = {};
