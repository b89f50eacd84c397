import type { Module } from '@saltern/engine';
import { appendFunction, appendState, prependFunction, prependState } from './append.ts';
import { keyValueState } from './keyvalue.ts';

export const functions: Module['functions'] = { append: appendFunction, prepend: prependFunction };

export const states: Module['states'] = { append: appendState, prepend: prependState, keyvalue: keyValueState };
