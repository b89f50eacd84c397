// The product's own knowledge of what a runtime holds, which salt-ssh uses too.
import { build } from 'rolldown';
import { BUNDLING } from '../build/bundling.mjs';

const { output } = await build({ ...BUNDLING, input: 'packages/base/installation/src/index.ts', write: false });
const code = Buffer.from(output[0].code).toString('base64');

export const { PACKAGE_ROOT, readBinary, runtimeFiles, withoutCondaPrefix } = await import(
  `data:text/javascript;base64,${code}`
);
