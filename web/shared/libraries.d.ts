// The libraries are scripts of the page, so they are globals and not imports.
declare const uPlot: typeof import("uplot");
