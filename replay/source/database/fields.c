#include "replay/source/database/fields.h"

struct database_field {
    const char *table, *column;
    uint16_t slot;
    enum {
        FIELD_PLAIN,
        FIELD_NONZERO,  /* psql.so stores 0 in place of the value */
        FIELD_UNSIGNED, /* 32 bits without a sign, in a column that may have one */
    } form;
};

static const struct database_field all_fields[] = {
    {"signatures", "avg_f", SLOT_AVG_CPUFREQ, FIELD_PLAIN},
    {"signatures", "avg_imc_f", SLOT_AVG_IMCFREQ, FIELD_PLAIN},
    {"signatures", "def_f", SLOT_DEF_FREQ, FIELD_PLAIN},
    {"signatures", "time", SLOT_ITERATION_TIME, FIELD_PLAIN},
    {"signatures", "cpi", SLOT_CPI, FIELD_PLAIN},
    {"signatures", "tpi", SLOT_TPI, FIELD_PLAIN},
    {"signatures", "gbs", SLOT_GBS, FIELD_PLAIN},
    {"signatures", "io_mbs", SLOT_IO_MBS, FIELD_PLAIN},
    {"signatures", "perc_mpi", SLOT_PERC_MPI, FIELD_PLAIN},
    {"signatures", "dc_power", SLOT_DC_POWER, FIELD_PLAIN},
    {"signatures", "dram_power", SLOT_DRAM_POWER, FIELD_PLAIN},
    {"signatures", "pck_power", SLOT_PCK_POWER, FIELD_PLAIN},
    {"signatures", "cycles", SLOT_CYCLES, FIELD_PLAIN},
    {"signatures", "instructions", SLOT_INSTRUCTIONS, FIELD_PLAIN},
    {"signatures", "gflops", SLOT_GFLOPS, FIELD_PLAIN},
    {"signatures", "cpu_util", SLOT_CPU_UTIL, FIELD_PLAIN},
    {"signatures", "l1_misses", SLOT_L1_MISSES, FIELD_PLAIN},
    {"signatures", "l2_misses", SLOT_L2_MISSES, FIELD_PLAIN},
    {"signatures", "l3_misses", SLOT_L3_MISSES, FIELD_PLAIN},
    {"signatures", "flops1", SLOT_SPOPS_SINGLE, FIELD_PLAIN},
    {"signatures", "flops2", SLOT_SPOPS_128, FIELD_PLAIN},
    {"signatures", "flops3", SLOT_SPOPS_256, FIELD_PLAIN},
    {"signatures", "flops4", SLOT_SPOPS_512, FIELD_PLAIN},
    {"signatures", "flops5", SLOT_DPOPS_SINGLE, FIELD_PLAIN},
    {"signatures", "flops6", SLOT_DPOPS_128, FIELD_PLAIN},
    {"signatures", "flops7", SLOT_DPOPS_256, FIELD_PLAIN},
    {"signatures", "flops8", SLOT_DPOPS_512, FIELD_PLAIN},
    {"signatures", "edp", SLOT_EDP, FIELD_PLAIN},

    {"gpu_signatures", "gpu_power", SLOT_GPU_POWER, FIELD_PLAIN},
    {"gpu_signatures", "gpu_freq", SLOT_GPU_FREQ, FIELD_PLAIN},
    {"gpu_signatures", "gpu_mem_freq", SLOT_GPU_MEMFREQ, FIELD_PLAIN},
    {"gpu_signatures", "gpu_util", SLOT_GPU_UTIL, FIELD_PLAIN},
    {"gpu_signatures", "gpu_mem_util", SLOT_GPU_MEMUTIL, FIELD_PLAIN},
    {"gpu_signatures", "gpu_gflops", SLOT_GPU_GFLOPS, FIELD_PLAIN},
    {"gpu_signatures", "gr_engine_active", SLOT_DCGM_GR_ENGINE_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "sm_active", SLOT_DCGM_SM_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "sm_occupancy", SLOT_DCGM_SM_OCCUPANCY, FIELD_PLAIN},
    {"gpu_signatures", "tensor_active", SLOT_DCGM_TENSOR_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "dram_active", SLOT_DCGM_DRAM_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "fp64_active", SLOT_DCGM_FP64_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "fp32_active", SLOT_DCGM_FP32_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "fp16_active", SLOT_DCGM_FP16_ACTIVE, FIELD_PLAIN},
    {"gpu_signatures", "pcie_tx_bytes", SLOT_DCGM_PCIE_TX_BYTES, FIELD_UNSIGNED},
    {"gpu_signatures", "pcie_rx_bytes", SLOT_DCGM_PCIE_RX_BYTES, FIELD_UNSIGNED},
    {"gpu_signatures", "nvlink_tx_bytes", SLOT_DCGM_NVLINK_TX_BYTES, FIELD_UNSIGNED},
    {"gpu_signatures", "nvlink_rx_bytes", SLOT_DCGM_NVLINK_RX_BYTES, FIELD_UNSIGNED},

    {"loops", "event", SLOT_LOOP_ID, FIELD_UNSIGNED},
    {"loops", "level", SLOT_LOOP_LEVEL, FIELD_UNSIGNED},
    {"loops", "size", SLOT_LOOP_SIZE, FIELD_UNSIGNED},

    {"jobs", "user_id", SLOT_USER, FIELD_PLAIN},
    {"jobs", "user_group", SLOT_GROUP, FIELD_PLAIN},
    {"jobs", "user_acc", SLOT_ACCOUNT, FIELD_PLAIN},
    {"jobs", "app_id", SLOT_JOB_NAME, FIELD_PLAIN},
    {"jobs", "e_tag", SLOT_ENERGY_TAG, FIELD_PLAIN},
    {"jobs", "policy", SLOT_POLICY, FIELD_PLAIN},
    {"jobs", "start_time", SLOT_JOB_START, FIELD_PLAIN},
    {"jobs", "end_time", SLOT_JOB_END, FIELD_PLAIN},
    {"jobs", "start_mpi_time", SLOT_EARL_START, FIELD_PLAIN},
    {"jobs", "end_mpi_time", SLOT_EARL_END, FIELD_PLAIN},
    {"jobs", "threshold", SLOT_POLICY_THRESHOLD, FIELD_PLAIN},
    {"jobs", "procs", SLOT_PROCESSES, FIELD_PLAIN},
    {"jobs", "job_type", SLOT_JOB_TYPE, FIELD_PLAIN},
    {"jobs", "def_f", SLOT_JOB_DEF_FREQ, FIELD_PLAIN},
    {"jobs", "def_gpu_freq", SLOT_JOB_DEF_GPU_FREQ, FIELD_PLAIN},

    {"power_signatures", "dc_power", SLOT_DAEMON_DC_POWER, FIELD_PLAIN},
    {"power_signatures", "dram_power", SLOT_DAEMON_DRAM_POWER, FIELD_PLAIN},
    {"power_signatures", "pck_power", SLOT_DAEMON_PCK_POWER, FIELD_PLAIN},
    {"power_signatures", "max_dc_power", SLOT_DAEMON_MAX_DC_POWER, FIELD_PLAIN},
    {"power_signatures", "min_dc_power", SLOT_DAEMON_MIN_DC_POWER, FIELD_PLAIN},
    {"power_signatures", "time", SLOT_DAEMON_TIME, FIELD_PLAIN},
    {"power_signatures", "avg_f", SLOT_DAEMON_AVG_CPUFREQ, FIELD_NONZERO},
    {"power_signatures", "def_f", SLOT_DAEMON_DEF_FREQ, FIELD_NONZERO},
    {"power_signatures", "edp", SLOT_DAEMON_EDP, FIELD_PLAIN},
};
_Static_assert(COUNT_OF(all_fields) <= FIELDS_MAX, "a query may select all fields");

void fields_select(struct fields *fields, struct query *query, const char *table)
{
    for (const struct database_field *field = all_fields; field < all_fields + COUNT_OF(all_fields);
         field++) {
        const struct database_column *column =
            strcmp(field->table, table) == 0 ? database_column(query->database, table, field->column) : NULL;
        if (column) {
            fields->items[fields->count++] = field;
            query_put(query, ", {%c.%s}", column->alias, column->name);
        }
    }
}

void fields_read(const struct fields *fields, const struct sql_cell *cells, unsigned device,
                 struct record *record)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct database_field *field = fields->items[i];
        struct sql_cell cell = cells[i];
        if (cell.type == CELL_NULL || (field->form == FIELD_NONZERO && cell_real(cell) == 0))
            continue;
        if (field->form == FIELD_UNSIGNED && cell.type == CELL_INTEGER && cell.integer < 0)
            cell.integer = (uint32_t)cell.integer;
        unsigned slot = field->slot + device;
        enum value_type type = catalogue_at(slot)->type;
        if (type == TYPE_TEXT)
            record_set(record, slot, (union value){.text = cell_text(cell)});
        else if (type != TYPE_REAL && cell.type == CELL_INTEGER)
            record_set(record, slot, (union value){.integer = cell.integer}); /* a double would lose digits */
        else
            record_set_number(record, slot, cell_real(cell));
    }
}
