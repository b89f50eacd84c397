import type { Runners } from './define.ts';

export const fileserverRunners: Runners = {};
