import type { Runners } from './define.ts';

export const automationRunners: Runners = {};
