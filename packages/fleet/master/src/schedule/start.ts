import type { Service } from '../services.ts';

export const startMasterSchedule: Service = async (parts) =>
  parts.settings.schedule.size === 0 ? undefined : (await import('./runner-schedule.ts')).followSchedule(parts);
