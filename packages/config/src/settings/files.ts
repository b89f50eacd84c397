/** What the file states and their sources read. */
export const fileSettings = {};
