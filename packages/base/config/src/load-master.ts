import type { Mapping } from '@saltern/values';
import { type ConfigSource, load, type MasterConfig, settle } from './load.ts';
import { masterSchema } from './settings/master.ts';

export const loadMasterConfig = (source: ConfigSource = {}): MasterConfig => load('master', masterSchema, source);

export const restoreMasterConfig = (given: Mapping): MasterConfig => settle('master', masterSchema, given);
