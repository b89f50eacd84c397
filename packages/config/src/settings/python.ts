export const pythonSettings = {};
