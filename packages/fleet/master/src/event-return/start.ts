import type { Service } from '../parts.ts';
import type { EventReturnParts } from './queue.ts';

export const startEventReturn: Service<EventReturnParts> = async (parts) =>
  parts.settings.event_return.some(Boolean) ? (await import('./queue.ts')).queueEvents(parts) : undefined;
