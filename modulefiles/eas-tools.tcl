#%Module
# Environment Modules' form of eas-tools.lua, which has the reasons. It is installed as
# PREFIX/share/modulefiles-tcl/eas-tools, and finds the installation from there, also through a link.

module-whatis "earviz, which records and shows the power and performance that EAR measures"

proc ModulesHelp {} {
    puts stderr {Adds earviz.so to the plug-ins that EARL loads, and earviz-replay to PATH.

  export EARVIZ_PREFIX=$PWD/timelines/
  export EAR_LOADER_APPLICATION=program
  srun --ear=on ./program
  earviz-replay -j $SLURM_JOB_ID

See 'man earviz' and 'man earviz-replay'. If a job left no data, run 'earviz-replay --doctor'.}
}

proc value_of {name} {
    return [expr {[info exists ::env($name)] ? $::env($name) : ""}]
}

set loading [module-info mode load]
set file [exec readlink -f -- $ModulesCurrentModulefile]
set root [file dirname [file dirname [file dirname $file]]]
set plugin $root/lib/earviz.so
if {$loading && ![file isfile $plugin]} {
    error "eas-tools: found no lib/earviz.so above $file. Link to this file instead of copying it."
}

prepend-path PATH $root/bin
if {[file isfile $root/include/earviz_mark.h] || !$loading} {
    append-path CPATH $root/include
    append-path PYTHONPATH $root/share/earviz/python
    setenv EARVIZ_MARK_H $root/include/earviz_mark.h
}
if {[value_of MANPATH] ne "" && [file isdirectory $root/share/man]} {
    prepend-path MANPATH $root/share/man
}

set carried [value_of EARVIZ_CARRIED_PLUGINS]
foreach prefix {SCHED_ SLURM_ OAR_ PBS_} {
    set listed [value_of ${prefix}EAR_REPORT_ADD]
    if {$listed ne ""} {
        if {$loading && $carried eq "" && [value_of EAR_REPORT_ADD] eq ""} {
            set carried $listed
        }
        append-path ${prefix}EAR_REPORT_ADD $plugin
    }
}
if {$carried ne ""} {
    setenv EARVIZ_CARRIED_PLUGINS $carried
    append-path EAR_REPORT_ADD $carried
}
append-path EAR_REPORT_ADD $plugin
