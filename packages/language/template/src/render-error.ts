import { UserError } from '@saltern/values';

/** A file that could not be rendered. The message is whole, in Salt's words, and `place` is where the user wrote it. */
export class RenderError extends UserError {}
