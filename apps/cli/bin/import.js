// Code that Node 20 runs from a code cache cannot use import(), so the bundle calls this instead.
module.exports = (specifier) => import(specifier)
