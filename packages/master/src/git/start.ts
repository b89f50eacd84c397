import type { Service } from '../services.ts';

export const startGitUpdates: Service = async () => undefined;
