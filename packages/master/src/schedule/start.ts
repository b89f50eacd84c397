import type { Service } from '../services.ts';

export const startMasterSchedule: Service = async () => undefined;
