export { ABSENT_KEYS, EXPECT_KEYS, FILE_KEYS, STATE_KEYS, TEST_KEYS } from './format/keys.ts';
export { RULES, runTests } from './run.ts';
