// The pages of docs/reference/ on filters, renderers, outputters and the Python that stands in for Salt.

export async function languagePages() {
  return [];
}
