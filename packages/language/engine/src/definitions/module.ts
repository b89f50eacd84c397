import type { PythonScript } from '@saltern/template';
import type { Value } from '@saltern/values';
import type { Context } from '../context.ts';
import type { FunctionDefinition } from './function.ts';
import type { StateDefinition } from './state.ts';

/** A subject's functions and states, by the part of their names after the dot. */
export interface Module {
  readonly functions?: Readonly<Record<string, FunctionDefinition>>;
  readonly states?: Readonly<Record<string, StateDefinition>>;
}

/** Every module that a job can use: ours, and the user's own laid over them. */
export interface Catalog {
  moduleNames(): Promise<readonly string[]>;
  module(name: string): Promise<Module | undefined>;
  findFunction(fullName: string): Promise<FunctionDefinition | undefined>;
  findState(fullName: string): Promise<StateDefinition | undefined>;
  /** After a search in vain: why the module is not there, if the user has a file for it or a setting forbids it. */
  whyMissing?(fullName: string, kind: 'functions' | 'states'): string | undefined;
  /** After a search in vain: whether the user's file for the module failed to load, so that what it has is not known. */
  isBroken?(fullName: string, kind: 'functions' | 'states'): boolean;
  /** Runs a `#!py` file, which can import the user's modules. */
  runPython?(context: Context, script: PythonScript): Promise<Value>;
  /** Forgets the user's modules, so that freshly synced ones are loaded. */
  reload(): void;
}
