import type { Module } from '@saltern/kit';
import { accumulatedState } from './accumulated.ts';
import { appendFunction, appendState, prependFunction, prependState } from './append.ts';
import { blockFunction, blockState } from './block.ts';
import { commentFunction, commentLineFunction, commentState, uncommentFunction, uncommentState } from './comment.ts';
import { keyValueState } from './keyvalue.ts';
import { lineFunction, lineState } from './line.ts';
import { replaceFunction, replaceState } from './replace.ts';
import { contains, containsRegex, search } from './search.ts';

export const functions: Module['functions'] = {
  append: appendFunction,
  blockreplace: blockFunction,
  comment: commentFunction,
  comment_line: commentLineFunction,
  contains,
  contains_regex: containsRegex,
  line: lineFunction,
  prepend: prependFunction,
  replace: replaceFunction,
  search,
  uncomment: uncommentFunction,
};

export const states: Module['states'] = {
  accumulated: accumulatedState,
  append: appendState,
  blockreplace: blockState,
  comment: commentState,
  keyvalue: keyValueState,
  line: lineState,
  prepend: prependState,
  replace: replaceState,
  uncomment: uncommentState,
};
