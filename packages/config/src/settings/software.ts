/** What commands, packages and services read. */
export const softwareSettings = {};
