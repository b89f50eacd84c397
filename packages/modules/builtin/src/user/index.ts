import type { Module } from '@saltern/kit';
import { absent } from './absent.ts';
import { present } from './present.ts';

export const states: Module['states'] = { present, absent };
