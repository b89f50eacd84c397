import type { Service } from '../services.ts';

export const startReactor: Service = async () => undefined;
