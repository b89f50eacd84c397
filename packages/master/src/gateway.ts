import type { Service } from './services.ts';

export const startGateway: Service = async () => undefined;
