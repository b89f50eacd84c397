export const accessSettings = {};
