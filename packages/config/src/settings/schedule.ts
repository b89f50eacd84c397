export const masterScheduleSettings = {};

export const minionScheduleSettings = {};
