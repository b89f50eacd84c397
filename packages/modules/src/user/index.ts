import type { Module } from '@saltern/engine';
import { absent } from './absent.ts';
import { present } from './present.ts';

export { functions } from './functions.ts';

export const states: Module['states'] = { present, absent };
