-- Lmod module for earviz. It finds the installation from its own place, so that the tree can be moved:
-- PREFIX/share/modulefiles/eas-tools.lua, a symbolic link to that, or modulefiles/ of a built source tree.

whatis("Name: eas-tools")
whatis("Description: earviz, which records and shows the power and performance that EAR measures")
help([[
Adds earviz.so to the plug-ins that EARL loads, and earviz-replay to PATH.

  export EARVIZ_PREFIX=$PWD/timelines/
  export EAR_LOADER_APPLICATION=program
  srun --ear=on ./program
  earviz-replay -j $SLURM_JOB_ID

MPI, OpenMP, MKL, CUDA and SYCL programs, python and julia need no EAR_LOADER_APPLICATION.
After sbatch --export=NONE, set HOME and add --export=ALL to srun.

To learn what each part of a program used, see 'earviz-mark --help'.
See 'man earviz' and 'man earviz-replay'. If a job left no data, run 'earviz-replay --doctor'.
]])

local function quoted(text)
    return "'" .. text:gsub("'", "'\\''") .. "'"
end

local function parent(path)
    return path:match("^(.*)/") or ""
end

local function find_root()
    local file = subprocess("readlink -f -- " .. quoted(myFileName())):gsub("\n$", "")
    local above = parent(parent(file))
    local installed = parent(above)
    for _, root in ipairs({ installed, above .. "/build", parent(installed), above }) do
        if isFile(root .. "/lib/earviz.so") then
            return root
        end
    end
    -- An installation that was removed meanwhile must still unload.
    if mode() == "load" then
        LmodError("eas-tools: found no lib/earviz.so above " .. file .. ". Link to this file instead of copying it.")
    end
    return installed
end

local root = find_root()
local plugin = root .. "/lib/earviz.so"
prepend_path("PATH", root .. "/bin")
-- The markers of regions.
if isFile(root .. "/include/earviz_mark.h") or mode() == "unload" then
    append_path("CPATH", root .. "/include")
    append_path("PYTHONPATH", root .. "/share/earviz/python")
    setenv("EARVIZ_MARK_H", root .. "/include/earviz_mark.h")
end
-- Where MANPATH is unset, man follows PATH; setting it would hide the system's pages.
if (os.getenv("MANPATH") or "") ~= "" and isDir(root .. "/share/man") then
    prepend_path("MANPATH", root .. "/share/man")
end

-- bash-completion does not look in this tree by itself. Job scripts have no use for it.
local completion = root .. "/share/bash-completion/completions/earviz-replay"
if myShellName() == "bash" and isFile(completion) then
    execute({ cmd = "case $- in *i*) . " .. quoted(completion) .. " ;; esac", modeA = { "load" } })
    execute({ cmd = "complete -r earviz-replay ear-job-visualizer 2>/dev/null || :", modeA = { "unload" } })
end

-- EAR reads the first of these that is set and ignores the rest. So the bare name, which comes first, takes
-- over the list that was in force, and EARVIZ_CARRIED_PLUGINS remembers that for the unload.
local carried = os.getenv("EARVIZ_CARRIED_PLUGINS")
for _, prefix in ipairs({ "SCHED_", "SLURM_", "OAR_", "PBS_" }) do
    local listed = os.getenv(prefix .. "EAR_REPORT_ADD") or ""
    if listed ~= "" then
        if mode() == "load" and not carried and (os.getenv("EAR_REPORT_ADD") or "") == "" then
            carried = listed
        end
        -- The prefixed name may be all that the scheduler passes on.
        append_path(prefix .. "EAR_REPORT_ADD", plugin)
    end
end
if carried then
    setenv("EARVIZ_CARRIED_PLUGINS", carried)
    append_path("EAR_REPORT_ADD", carried)
end
append_path("EAR_REPORT_ADD", plugin)
