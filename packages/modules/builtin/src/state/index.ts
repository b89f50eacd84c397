import type { Module } from '@saltern/kit';
import { clearCache } from './cache.ts';
import { disable, enable, listDisabled } from './disabled.ts';
import { high, low, single, template, templateStr } from './given.ts';
import { getPauses, pause, resume, softKill } from './pauses.ts';
import { checkRequest, clearRequest, request, runRequest } from './requests.ts';
import * as show from './show.ts';

export const functions: Module['functions'] = {
  check_request: checkRequest,
  clear_cache: clearCache,
  clear_request: clearRequest,
  disable,
  enable,
  get_pauses: getPauses,
  graph: show.graph,
  high,
  id_exists: show.idExists,
  list_disabled: listDisabled,
  low,
  pause,
  request,
  resume,
  run_request: runRequest,
  running: show.runningNow,
  show_highstate: show.showHighstate,
  show_low_sls: show.showLowSls,
  show_lowstate: show.showLowstate,
  show_sls: show.showSls,
  show_state_usage: show.showStateUsage,
  show_states: show.showStates,
  show_top: show.showTop,
  single,
  sls_exists: show.slsExists,
  soft_kill: softKill,
  template,
  template_str: templateStr,
};
