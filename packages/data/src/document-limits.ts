/** The longest YAML or JSON text that is read, in characters. */
export const MAX_DOCUMENT_LENGTH = 64 * 1024 * 1024;

/** How deep lists and mappings may nest in a document that is read or written. */
export const MAX_NESTING = 256;

export const TOO_LONG = `The document is longer than ${MAX_DOCUMENT_LENGTH / 1024 / 1024} million characters`;
export const TOO_DEEP = `Lists and mappings are nested more than ${MAX_NESTING} deep`;
