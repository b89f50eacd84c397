import type { Runners } from './define.ts';

export const overviewRunners: Runners = {};
